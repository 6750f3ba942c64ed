const SITES = ["mail.example.com", "billing.example.net", "shop.example.org", "wiki.example.com"];
const CONTROLS = ["Archive", "Move to Receipts", "Archive", "Send", "Archive", "Mark as paid", "Save"];
const RECORDS = ["Invoice from Nordlicht", "Order of green tea", "Rent for January", "Timesheet", "Delivery note"];

/** The audit's lines for a night's work, half of whose steps change something. `seqOf` numbers the line at a place, from 1. */
export function night(steps, seqOf) {
  const lines = [];
  for (let step = 0; step < steps; step++) {
    const place = Math.floor((step / steps) ** 2 * SITES.length);
    const [agent, url] = [place % 2 ? "books" : "default", `https://${SITES[place]}/`];
    const call = { agent, sourceId: `operation:${step}`, tool: step % 2 ? "browser_snapshot" : "browser_click" };
    const action = step % 2 ? undefined : `Click · ${CONTROLS[step % CONTROLS.length]}`;
    const deed = { agent, sourceId: call.sourceId, action, from: url, url };
    lines.push({ event: "call", ...call });
    if (action) {
      const of = seqOf(lines.push({ event: "write", ...deed, detail: "POST", record: `${RECORDS[step % 5]} ${step}` }));
      lines.push({ event: "answer", agent, url, of, outcome: step === 400 ? "502" : "200" });
    }
    if (step === 801) lines.push({ event: "refusal", ...deed, action: "Click · Pay", detail: "read-only" });
    if (step % 900 === 7)
      lines.push({ event: "file", agent, url, detail: `download, Invoice ${step}.pdf, application/pdf` });
    lines.push({ event: "result", ...call, action, outcome: "done", url });
  }
  return [
    ...lines,
    { event: "routine", agent: "books", outcome: "failed", detail: "not-found" },
    { event: "first-visit", agent: "default", url: "https://parcels.example", detail: "parcels.example" },
  ];
}
