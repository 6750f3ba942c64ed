import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { BridgeError } from "../errors.ts";
import type { Spot } from "../page/overlay/spots.ts";
import type { Identified } from "../protocol/driver.ts";
import { logUnexpected } from "../protocol/faults.ts";
import type { FrozenPicture } from "../protocol/screen.ts";
import type { Box } from "../protocol/view.ts";
import { MARKS, type Point } from "../protocol/view.ts";
import { LATE, within } from "../waiting.ts";
import type { Doc } from "./tabs/document.ts";
import type { Tab } from "./tabs/tab.ts";
import { withRefs } from "./view/refs.ts";
import { addressOf } from "./view/render.ts";

const TAKE_MS = 8000;
const FRAME_MS = 1500;
const ATTEMPTS = 3;
const MOST_NAMED = 40;

interface Layout {
  doc: Doc;
  spots: Array<Spot & { inner?: Layout }>;
}

type Mark = Point & { width?: number; height?: number };

interface Named {
  doc: Doc;
  description: string;
}

interface Frozen {
  tab: Tab;
  agent: string;
  url: string;
  layout: Layout;
}

const likenessOf = ({ boxes, description }: Spot): string => JSON.stringify([boxes, description]);

async function layoutOf(tab: Tab, doc: Doc): Promise<Layout> {
  const withInner = async (spot: Spot) => {
    const frame = spot.frame && (await tab.frames.inside(doc, spot.frame.id).catch(logUnexpected));
    const inner =
      frame?.doc && tab.mayVisit(frame)
        ? await within(FRAME_MS, layoutOf(tab, frame.doc).catch(logUnexpected))
        : undefined;
    return { ...spot, inner: inner === LATE ? undefined : inner };
  };
  return { doc, spots: await Promise.all((await doc.call("spots")).map(withInner)) };
}

function spotAt({ doc, spots }: Layout, { x, y }: Point): Named | undefined {
  const spot = spots.findLast(({ boxes }) =>
    boxes.some((box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom),
  );
  const { frame, inner } = spot ?? {};
  const deeper = frame && inner && spotAt(inner, { x: (x - frame.x) / frame.scale, y: (y - frame.y) / frame.scale });
  return deeper ?? (spot && { doc, description: spot.description });
}

/** All that lies mostly within a box, in reading order. */
function spotsIn({ doc, spots }: Layout, area: Box): Named[] {
  const size = ({ left, top, right, bottom }: Box) => Math.max(0, right - left) * Math.max(0, bottom - top);
  const total = (boxes: Box[]) => boxes.reduce((sum, box) => sum + size(box), 0);
  const clipped = (box: Box) => ({
    left: Math.max(box.left, area.left),
    top: Math.max(box.top, area.top),
    right: Math.min(box.right, area.right),
    bottom: Math.min(box.bottom, area.bottom),
  });
  return spots
    .toSorted((a, b) => a.order - b.order)
    .flatMap(({ boxes, description, frame, inner }): Named[] => {
      const share = total(boxes.map(clipped)) / total(boxes);
      if (!frame || !inner || !share) return share >= 0.5 ? [{ doc, description }] : [];
      const [across, down] = [(x: number) => (x - frame.x) / frame.scale, (y: number) => (y - frame.y) / frame.scale];
      return spotsIn(inner, {
        left: across(area.left),
        top: down(area.top),
        right: across(area.right),
        bottom: down(area.bottom),
      });
    });
}

/** A box that holds nothing whole is a pin at its middle. */
function namedBy(layout: Layout, { x, y, width = 0, height = 0 }: Mark): Named[] {
  const within = width ? spotsIn(layout, { left: x, top: y, right: x + width, bottom: y + height }) : [];
  return within.length ? within : [spotAt(layout, { x: x + width / 2, y: y + height / 2 }) ?? []].flat();
}

/** Pictures for the owner to mark. A mark means what was under it in the picture, whatever the tab shows by then. */
export class FrozenPictures {
  private readonly kept = new LRUCache<string, Frozen>({ max: 16 });

  async take(tab: Tab): Promise<FrozenPicture> {
    tab.checkVisitable();
    for (let attempt = 1; attempt <= ATTEMPTS && !tab.dialogs.open; attempt++) {
      const picture = await within(TAKE_MS, this.attempt(tab, attempt === ATTEMPTS).catch(logUnexpected));
      if (picture === LATE) break;
      if (picture) return picture;
    }
    throw new BridgeError(
      "tab-busy",
      "The page is changing or shows a dialog, so it cannot be marked now.",
      "Try again in a moment.",
    );
  }

  identify(id: string, marks: Mark[], firstRefs: Record<string, number>): Identified {
    const frozen = this.kept.get(id);
    if (!frozen)
      throw new BridgeError("expired", "That picture is no longer known.", "Cancel, and annotate a new one.");
    const { tab, agent, url, layout } = frozen;
    const isCurrent = (doc: Doc) => !tab.gone && tab.agent === agent && doc.frame.doc === doc;
    tab.context.nextRef(agent, firstRefs[agent]);
    const words = ({ doc, description }: Named) =>
      isCurrent(doc) ? withRefs(tab, doc, description) : description.replace(MARKS, "").trim();
    const elements = marks.map((mark) => {
      const named = namedBy(layout, mark);
      const more = named.length > MOST_NAMED ? [`${named.length - MOST_NAMED} more`] : [];
      return [...named.slice(0, MOST_NAMED).map(words), ...more].join(", ") || "nothing that can be named";
    });
    const left = !isCurrent(layout.doc) || addressOf(tab.url) !== url;
    return { agent, url, elements, left, nextRef: tab.context.nextRef(agent) };
  }

  /** Undefined where the page changed around the picture. On one that never rests, only what stayed is named. */
  private async attempt(tab: Tab, lastChance: boolean): Promise<FrozenPicture | undefined> {
    const { agent, session, frames } = tab;
    const { doc, url } = frames.top;
    if (!doc) return undefined;
    const before = new Set((await doc.call("spots")).map(likenessOf));
    const { data } = await session.send("Page.captureScreenshot", { format: "jpeg", quality: 80 });
    const [{ spots }, { width, height }] = await Promise.all([layoutOf(tab, doc), doc.call("metrics")]);
    const stayed = spots.filter((spot) => before.has(likenessOf(spot)));
    if (stayed.length < spots.length && !lastChance) return undefined;
    const id = randomUUID();
    this.kept.set(id, { tab, agent, url: addressOf(url), layout: { doc, spots: stayed } });
    return { id, agent, data, width, height };
  }
}
