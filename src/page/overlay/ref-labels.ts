import { intersect, overlaps, screenBox } from "../dom/geometry.ts";
import { findElement } from "../dom/ids.ts";
import { styled } from "./cursor.ts";

const COLOURS = ["#c2185b", "#1565c0", "#2e7d32", "#6a1b9a", "#bf360c"];
const TAG_HEIGHT = 14;

let layer: HTMLElement | undefined;

/** Draws a frame and a ref on each of these elements, for a picture of the screen or of the whole page. */
export function drawLabels(labels: Array<[id: number, ref: string]>, wholePage: boolean): void {
  removeLabels();
  const place = wholePage ? "absolute" : "fixed";
  layer = styled(
    "pikobot-labels",
    `all:initial!important;position:${place}!important;left:0!important;top:0!important;pointer-events:none!important`,
  );
  layer.popover = "manual";
  const root = layer.attachShadow({ mode: "closed" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(":host::backdrop{display:none!important}");
  root.adoptedStyleSheets = [sheet];
  const [x, y] = wholePage ? [scrollX, scrollY] : [0, 0];
  for (const [at, [id, ref]] of labels.entries()) {
    const own = [...(findElement(id)?.getClientRects() ?? [])].find((one) => wholePage || overlaps(one, screenBox()));
    if (!own) continue;
    const { left, top, right, bottom } = wholePage ? own : intersect(own, screenBox());
    const colour = COLOURS[at % COLOURS.length];
    const size = `left:${left + x}px;top:${top + y}px;width:${right - left}px;height:${bottom - top}px`;
    const frame = styled("div", `position:absolute;${size};outline:1px solid ${colour}`);
    const lift = top + y < TAG_HEIGHT ? bottom - top : 3 - TAG_HEIGHT;
    const tag = styled(
      "div",
      `position:absolute;left:-1px;top:${lift}px;padding:0 2px;background:${colour};color:#fff;font:bold 11px/${TAG_HEIGHT - 2}px sans-serif`,
    );
    tag.textContent = ref;
    frame.append(tag);
    root.append(frame);
  }
  document.documentElement.append(layer);
  layer.showPopover();
}

export function removeLabels(): void {
  layer?.remove();
}
