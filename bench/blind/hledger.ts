import fs from "node:fs";
import { freePort, start, temporary } from "../../test/support/processes.ts";
import { answering } from "../jobs/apps/common.ts";

const KINDS = [
  ["Bakery", "food"],
  ["Market", "food"],
  ["Railway", "travel"],
  ["Pharmacy", "health"],
  ["Bookshop", "books"],
];
const ENTRIES = Array.from({ length: 60 }, (_, at) => ({
  date: `2026-0${Math.floor(at / 15) + 1}-${String((at % 15) * 2 + 1 - (at % 15 > 13 ? 1 : 0)).padStart(2, "0")}`,
  payee: KINDS[(at * 3) % 5][0],
  account: `expenses:${KINDS[(at * 3) % 5][1]}`,
  from: at % 4 ? "assets:bank" : "assets:cash",
  amount: ((at * 17) % 83) + 4,
}));
const sum = (entries) => entries.reduce((total, { amount }) => total + amount, 0);
const where = (test) => ENTRIES.filter(test);
const inMonth = (month, name) => where(({ date, payee }) => date.startsWith(`2026-0${month}`) && payee === name);
const entry = (date, payee, account, amount, from = "assets:bank") => [
  `${date} ${payee}`,
  [
    [account, amount],
    [from, -amount],
  ].sort(),
];
const cash = sum(where(({ from }) => from === "assets:cash"));

const JOBS = [
  [
    { text: "What is the balance of expenses:travel?", answer: [sum(where(({ payee }) => payee === "Railway"))] },
    { text: "How much was spent at the Bakery in March 2026?", answer: [sum(inMonth(3, "Bakery"))] },
    {
      text: "On what date was the largest single payment from assets:cash?",
      answer: [where(({ from }) => from === "assets:cash").sort((a, b) => b.amount - a.amount)[0].date],
    },
    { text: "How many transactions are above 60 EUR?", answer: [where(({ amount }) => amount > 60).length] },
    {
      text: 'Add a transaction "Florist" on 2026-05-02: 23 EUR to expenses:gifts from assets:cash.',
      changes: [entry("2026-05-02", "Florist", "expenses:gifts", 23, "assets:cash")],
    },
    {
      text: 'Add a transaction "Rent" on the 3rd of May, June and July 2026: each 700 EUR to expenses:rent from assets:bank.',
      changes: [5, 6, 7].map((month) => entry(`2026-0${month}-03`, "Rent", "expenses:rent", 700)),
    },
    {
      text: 'For each Pharmacy transaction of February 2026, add one "Refund" on the same date that moves the same amount from expenses:health to assets:bank.',
      changes: inMonth(2, "Pharmacy").map(({ date, amount }) =>
        entry(date, "Refund", "assets:bank", amount, "expenses:health"),
      ),
    },
    {
      text: 'If expenses:books is above 100 EUR, add "Cap" on 2026-05-09, which moves the part above 100 from expenses:books to expenses:hobby.',
      changes: [
        entry(
          "2026-05-09",
          "Cap",
          "expenses:hobby",
          sum(where(({ payee }) => payee === "Bookshop")) - 100,
          "expenses:books",
        ),
      ],
    },
  ],
  [
    {
      text: "In which month of 2026 was most spent at the Market, and how much?",
      answer: [Math.max(...[1, 2, 3, 4].map((month) => sum(inMonth(month, "Market"))))],
    },
    {
      text: "What is the average amount of the Railway transactions, rounded to whole EUR?",
      answer: [Math.round(sum(where(({ payee }) => payee === "Railway")) / 12)],
    },
    {
      text: 'Add "Top up" on 2026-05-01, which moves from assets:bank to assets:cash just enough to bring assets:cash to zero.',
      changes: [entry("2026-05-01", "Top up", "assets:cash", cash)],
    },
    {
      text: 'For each Bookshop transaction of April 2026, add "Tip" on the same date: 2 EUR to expenses:gifts from assets:bank.',
      changes: inMonth(4, "Bookshop").map(({ date }) => entry(date, "Tip", "expenses:gifts", 2)),
    },
  ],
];

/** hledger-web, on a journal of 60 transactions. */
export async function startHledger() {
  const [journal, port] = [`${temporary()}/main.journal`, await freePort()];
  const lines = ENTRIES.map(
    ({ date, payee, account, from, amount }) => `${date} ${payee}\n  ${account}  ${amount} EUR\n  ${from}\n`,
  );
  fs.writeFileSync(journal, lines.join("\n"));
  start("hledger-web", ["-f", journal, "--serve", "--host", "127.0.0.1", "--port", String(port)], {
    env: { LANG: "C.UTF-8" },
  });
  const url = `http://127.0.0.1:${port}/`;
  await answering(url);
  async function stored() {
    const all = await (await fetch(`${url}transactions`)).json();
    const posting = ({ paccount, pamount: [{ acommodity, aquantity }] }) => [
      paccount,
      acommodity === "EUR" ? aquantity.floatingPoint : acommodity,
    ];
    return all.map(({ tdate, tdescription, tpostings }) => [`${tdate} ${tdescription}`, tpostings.map(posting).sort()]);
  }
  return { url, stored, rounds: JOBS };
}
