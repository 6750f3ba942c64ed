const random = btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))));
localStorage["auth-token"] ??= random.replaceAll("+", "-").replaceAll("/", "_").replace("=", "");
document.querySelector("code").textContent = `PLAYWRIGHT_MCP_EXTENSION_TOKEN=${localStorage["auth-token"]}`;
const onclick = () => chrome.runtime.sendMessage({ disconnect: true });
document.body.append(Object.assign(document.createElement("button"), { textContent: "Disconnect", onclick }));
