const query = new URLSearchParams(location.search);
if (query.get("token") === localStorage["auth-token"])
  chrome.runtime.sendMessage({ connect: query.get("mcpRelayUrl") });
