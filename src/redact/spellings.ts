const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/** The ways in which a page or a request may write a text, longest first. */
export function spellingsOf(secret: string): string[] {
  const all = [
    secret,
    secret.toUpperCase(),
    secret.replace(/\s+/g, " ").trim(),
    encodeURIComponent(secret.toWellFormed()),
    encodeURI(secret.toWellFormed()),
    new URLSearchParams({ "": secret }).toString().slice(1),
    JSON.stringify(secret).slice(1, -1),
    secret.replace(/[&<>"']/g, (found) => ENTITIES[found] ?? found),
    Buffer.from(secret).toString("base64").replace(/=+$/, ""),
  ];
  return [...new Set(all)].filter(Boolean).sort((a, b) => b.length - a.length);
}
