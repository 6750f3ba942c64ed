/** Runs in a page. It must use nothing from outside itself. */
function removeExtensionFrames(): void {
  const search = (root: Document | ShadowRoot) => {
    for (const element of root.querySelectorAll("*")) {
      if (element instanceof HTMLIFrameElement && element.src.startsWith("chrome-extension:")) element.remove();
      const inner = element instanceof HTMLElement && (chrome.dom.openOrClosedShadowRoot(element) as ShadowRoot | null);
      if (inner) search(inner);
    }
  };
  search(document);
}

/** Chrome bars the debugger from a tab that shows another extension's frame, such as a password manager's menu. */
export async function evictForeignFrames(tabId: number): Promise<void> {
  await chrome.scripting.executeScript({
    target: { tabId, allFrames: true },
    func: removeExtensionFrames,
    injectImmediately: true,
  });
}
