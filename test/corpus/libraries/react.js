import { createElement, useState } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";

/** Gives a page `h`, `useState`, `show(Component)` and these parts of a library, as globals. */
export function offer(parts) {
  const show = (component) =>
    flushSync(() =>
      createRoot(document.body.appendChild(document.createElement("div"))).render(createElement(component)),
    );
  Object.assign(window, parts, { h: createElement, useState, show });
}
