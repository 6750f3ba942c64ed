const random = btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))));
localStorage["auth-token"] ??= random.replaceAll("+", "-").replaceAll("/", "_").replace("=", "");
document.querySelector("code").textContent = `PLAYWRIGHT_MCP_EXTENSION_TOKEN=${localStorage["auth-token"]}`;
document.querySelector("button").onclick = () => chrome.runtime.sendMessage({ disconnect: true });
