import { freePort, must, run, start, temporary } from "../../test/support/processes.ts";
import { answering } from "../jobs/apps/common.ts";

const PARTS = ["Login", "Export", "Search", "Printer", "Calendar", "Invoice", "Upload", "Sync"];
const FAULTS = ["hangs", "is slow", "loses data", "shows twice"];
const FIELDS = ["title", "type", "status", "severity", "priority", "subsystem", "resolution"];

const TICKETS = FAULTS.flatMap((fault, round) =>
  PARTS.map((part, at) => ({
    title: `${part} ${fault}`,
    type: ["Code_Defect", "Feature_Request", "Documentation"][(at + round) % 3],
    status: (at + round * 3) % 5 === 0 ? "Closed" : "Open",
    severity: ["Critical", "Severe", "Important", "Minor"][(at * 3 + round) % 4],
    priority: "Medium",
    subsystem: "",
    resolution: "Open",
  })),
);
const customerOf = (ticket) => ["Alder", "Birch", "Cedar", "Dogwood", "Elm"][(TICKETS.indexOf(ticket) * 7) % 5];
const hoursOf = (ticket) => ((TICKETS.indexOf(ticket) * 5) % 11) + 1;
const open = TICKETS.filter(({ status }) => status === "Open");
const about = (part) => open.filter(({ title }) => title.startsWith(part));
const set = (tickets, fields) => tickets.map((ticket) => [ticket.title, { ...ticket, ...fields }]);
const filed = (title, type, severity) => [
  title,
  { title, type, status: "Open", severity, priority: "", subsystem: "", resolution: "" },
];
const hours = (tickets) => tickets.reduce((sum, ticket) => sum + hoursOf(ticket), 0);

const JOBS = [
  [
    {
      text: "How many tickets are Open and of type Code_Defect?",
      answer: [open.filter(({ type }) => type === "Code_Defect").length],
    },
    {
      text: 'Each ticket\'s description names an estimate in hours. Add up the estimates of all tickets whose title says "loses data".',
      answer: [hours(TICKETS.slice(16, 24))],
    },
    {
      text: "Which customers are named in the descriptions of the tickets about Printer (any status)?",
      answer: TICKETS.filter(({ title }) => /Printer/.test(title)).map(customerOf),
    },
    {
      text: 'File a ticket "Logo is blurred", of type Documentation and severity Cosmetic, with the description "Seen on paper."',
      changes: [filed("Logo is blurred", "Documentation", "Cosmetic")],
    },
    {
      text: 'Set the status of the ticket "Search is slow" to Review.',
      changes: set([TICKETS[10]], { status: "Review" }),
    },
    {
      text: "Give priority High to every Open ticket whose title begins with Upload.",
      changes: set(about("Upload"), { priority: "High" }),
    },
    {
      text: "Of the Open tickets about Calendar, set those with an estimate of more than 5 hours to status Deferred.",
      changes: set(
        about("Calendar").filter((one) => hoursOf(one) > 5),
        { status: "Deferred" },
      ),
    },
    {
      text: 'Create a wiki page "Holidays" with the text "Closed in August."',
      changes: [["wiki Holidays", "Closed in August."]],
    },
  ],
  [
    {
      text: 'Which of the tickets whose title says "hangs" has the largest estimate? Give its title.',
      answer: [TICKETS.slice(0, 8).toSorted((a, b) => hoursOf(b) - hoursOf(a))[0].title],
    },
    {
      text: "Close every Open ticket about Export, with the resolution Fixed.",
      changes: set(about("Export"), { status: "Closed", resolution: "Fixed" }),
    },
    {
      text: 'File three tickets of type Incident and severity Minor, each with the description "Counted.": "Shelf A", "Shelf B" and "Shelf C".',
      changes: ["A", "B", "C"].map((name) => filed(`Shelf ${name}`, "Incident", "Minor")),
    },
    {
      text: 'In the wiki page "Office", change "nine" to "ten" and keep the rest.',
      changes: [["wiki Office", "We open at ten. Ring twice."]],
    },
  ],
];

/** Fossil, with 32 tickets and a wiki page. */
export async function startFossil() {
  const [home, port] = [temporary(), await freePort()];
  const [repository, env] = [`${home}/shop.fossil`, { HOME: home, USER: "owner" }];
  const fossil = async (args, input) => (await must(run("fossil", [...args, "-R", repository], { env, input }))).stdout;
  await must(run("fossil", ["init", repository], { env }));
  for (const ticket of TICKETS)
    await fossil([
      "ticket",
      "add",
      ...Object.entries(ticket).flat(),
      "icomment",
      `Reported by ${customerOf(ticket)}. Estimate: ${hoursOf(ticket)} hours.`,
    ]);
  await fossil(["wiki", "create", "Office"], "We open at nine. Ring twice.");
  // As root it would otherwise lock itself into the repository's folder.
  start("fossil", ["server", "--localhost", "--localauth", "--nojail", "--port", String(port), repository], { env });
  const url = `http://127.0.0.1:${port}/`;
  await answering(url);
  async function stored() {
    const columns = FIELDS.map((name) => `'${name}', coalesce(${name}, '')`);
    const tickets = JSON.parse(
      await fossil(["sql", ".mode list", `select json_group_array(json_object(${columns})) from ticket`]),
    );
    const pages = (await fossil(["wiki", "list"])).split("\n").filter(Boolean);
    const texts = await Promise.all(
      pages.map(async (page) => [`wiki ${page}`, (await fossil(["wiki", "export", page])).trim()]),
    );
    return [...tickets.map((ticket) => [ticket.title, ticket]), ...texts];
  }
  return { url, stored, rounds: JOBS };
}
