import { GLIDE_MS } from "../../protocol/page.ts";
import type { Point } from "../../protocol/view.ts";
import { census } from "../dom/census.ts";

const IDLE_MS = 120_000;

let parts: { host: HTMLElement; arrow: HTMLElement; label: HTMLElement } | undefined;
let fade: Animation | undefined;

/** Styled through the CSSOM, which no content security policy forbids. */
export function styled(tag: string, css: string): HTMLElement {
  const element = document.createElement(tag);
  element.style.cssText = css;
  return element;
}

function build(): NonNullable<typeof parts> {
  const host = styled(
    "pikobot-cursor",
    "all:initial!important;position:fixed!important;left:0!important;top:0!important;pointer-events:none!important",
  );
  host.popover = "manual";
  host.inert = true;
  const arrow = styled("div", "position:absolute;filter:drop-shadow(0 0 1px #fff) drop-shadow(0 1px 2px #0008)");
  const tip = styled("div", "width:16px;height:22px;background:#5b4bdb;clip-path:polygon(0 0,100% 62%,48% 66%,0 100%)");
  const label = styled(
    "div",
    "margin-left:14px;padding:3px 8px;border-radius:9px;background:#5b4bdb;color:#fff;font:500 12px system-ui;white-space:nowrap",
  );
  arrow.append(tip, label);
  const root = host.attachShadow({ mode: "closed" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(":host::backdrop{display:none!important}@media print{div{display:none}}");
  root.adoptedStyleSheets = [sheet];
  root.append(arrow);
  census.ours = host;
  return { host, arrow, label };
}

/** Glides the agent's arrow from one point to another. Without `to`, takes it away. */
export function cursor(from?: Point, to?: Point, words = ""): void {
  if (!to) return parts?.host.remove();
  parts ??= build();
  const { host, arrow, label } = parts;
  if (!host.isConnected) document.documentElement.append(host);
  // Entering the top layer again puts it over any dialog that has opened since.
  if (document.querySelector("dialog[open]")) host.hidePopover();
  host.showPopover();
  if (label.textContent !== words) label.textContent = words;
  arrow.style.translate = `${to.x}px ${to.y}px`;
  if (from && (from.x !== to.x || from.y !== to.y))
    arrow.animate(
      { translate: [`${from.x}px ${from.y}px`, arrow.style.translate] },
      { duration: GLIDE_MS, easing: "ease-out" },
    );
  fade?.cancel();
  fade = arrow.animate({ opacity: [1, 0] }, { delay: IDLE_MS, duration: 600, fill: "forwards" });
}

export function veilCursor(): Animation | undefined {
  return parts?.arrow.animate({ visibility: ["hidden", "hidden"] }, 60_000);
}
