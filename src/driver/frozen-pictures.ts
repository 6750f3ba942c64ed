import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { BridgeError } from "../errors.ts";
import type { Spot } from "../page/overlay/owner-screen.ts";
import type { Identified } from "../protocol/driver.ts";
import { logUnexpected } from "../protocol/faults.ts";
import type { FrozenPicture } from "../protocol/screen.ts";
import { MARKS, type Point } from "../protocol/view.ts";
import { LATE, within } from "../waiting.ts";
import type { Doc } from "./tabs/document.ts";
import type { Tab } from "./tabs/tab.ts";
import { withRefs } from "./view/refs.ts";
import { addressOf } from "./view/render.ts";

const TAKE_MS = 8000;
const FRAME_MS = 1500;
const ATTEMPTS = 3;

interface Layout {
  doc: Doc;
  spots: Array<Spot & { inner?: Layout }>;
}

interface Frozen {
  tab: Tab;
  agent: string;
  url: string;
  layout: Layout;
}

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

function spotAt({ doc, spots }: Layout, { x, y }: Point): { doc: Doc; description: string } | undefined {
  const spot = spots.findLast(({ boxes }) =>
    boxes.some((box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom),
  );
  const { frame, inner } = spot ?? {};
  const deeper = frame && inner && spotAt(inner, { x: (x - frame.x) / frame.scale, y: (y - frame.y) / frame.scale });
  return deeper ?? (spot && { doc, description: spot.description });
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

  identify(id: string, points: Point[], firstRefs: Record<string, number>): Identified {
    const frozen = this.kept.get(id);
    if (!frozen)
      throw new BridgeError("expired", "That picture is no longer known.", "Cancel, and annotate a new one.");
    const { tab, agent, url, layout } = frozen;
    const isCurrent = (doc: Doc) => !tab.gone && tab.agent === agent && doc.frame.doc === doc;
    tab.context.nextRef(agent, firstRefs[agent]);
    const elements = points.map((point) => {
      const { doc, description = "nothing that can be named" } = spotAt(layout, point) ?? {};
      return doc && isCurrent(doc) ? withRefs(tab, doc, description) : description.replace(MARKS, "").trim();
    });
    const left = !isCurrent(layout.doc) || addressOf(tab.url) !== url;
    return { agent, url, elements, left, nextRef: tab.context.nextRef(agent) };
  }

  /** Undefined where the page changed around the picture. On one that never rests, only what stayed is named. */
  private async attempt(tab: Tab, lastChance: boolean): Promise<FrozenPicture | undefined> {
    const { agent, session, frames } = tab;
    const { doc, url } = frames.top;
    if (!doc) return undefined;
    const before = new Set((await doc.call("spots")).map((spot) => JSON.stringify(spot)));
    const { data } = await session.send("Page.captureScreenshot", { format: "jpeg", quality: 80 });
    const [{ spots }, { width, height }] = await Promise.all([layoutOf(tab, doc), doc.call("metrics")]);
    const stayed = spots.filter(({ inner: _, ...spot }) => before.has(JSON.stringify(spot)));
    if (stayed.length < spots.length && !lastChance) return undefined;
    const id = randomUUID();
    this.kept.set(id, { tab, agent, url: addressOf(url), layout: { doc, spots: stayed } });
    return { id, agent, data, width, height };
  }
}
