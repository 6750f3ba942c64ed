// Opens a menu beside a field as a password manager does: on each focus, or only on the first.
let menu;
const opened = new WeakSet();
document.addEventListener("focusin", ({ target }) => {
  const manner = target.dataset?.menu;
  if (!manner || (manner === "once" && opened.has(target))) return;
  opened.add(target);
  menu?.remove();
  menu = document.body.appendChild(document.createElement("manager-menu"));
  menu.attachShadow({ mode: "closed" }).innerHTML = `<iframe src="${chrome.runtime.getURL("menu.html")}"></iframe>`;
  document.documentElement.dataset.menus = Number(document.documentElement.dataset.menus ?? 0) + 1;
});
document.addEventListener("focusout", () => menu?.remove());
