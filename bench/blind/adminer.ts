import fs from "node:fs";
import { freePort, must, run, start, temporary, until } from "../../test/support/processes.ts";
import { answering } from "../jobs/apps/common.ts";

const TOWNS = ["Köln", "Ulm", "Jena", "Kiel", "Trier"];
const CLIENTS = [
  "Adler",
  "Bär",
  "Dachs",
  "Elster",
  "Fuchs",
  "Hase",
  "Igel",
  "Luchs",
  "Möwe",
  "Otter",
  "Rabe",
  "Wolf",
].map((name, at) => ({ id: at + 1, name, ort: TOWNS[(at * 3) % 5], rabatt: 0 }));
const ORDERS = Array.from({ length: 130 }, (_, at) => ({
  id: at + 1,
  kunde: ((at * 7) % 12) + 1,
  artikel: ["Tee", "Salz", "Reis", "Honig", "Öl", "Mehl", "Zimt"][at % 7],
  menge: ((at * 13) % 47) + 1,
  status: at % 41 === 7 ? "storniert" : at % 3 ? "geliefert" : "offen",
}));
const sum = (orders) => orders.reduce((total, { menge }) => total + menge, 0);
const of = (name) => ORDERS.filter(({ kunde }) => CLIENTS[kunde - 1].name === name);
const set = (table, records, fields) =>
  records.map((record) => [`${table} ${record.id}`, fields && { ...record, ...fields }]);
const added = (id, name, ort) => [`kunden ${id}`, { id, name, ort, rabatt: 5 }];
const open = ORDERS.filter(({ status }) => status === "offen");

const JOBS = [
  [
    {
      text: "What is the total menge of all bestellungen for Honig?",
      answer: [sum(ORDERS.filter(({ artikel }) => artikel === "Honig"))],
    },
    {
      text: "Which of the kunden has the largest total menge over all bestellungen?",
      answer: [CLIENTS.toSorted((a, b) => sum(of(b.name)) - sum(of(a.name)))[0].name],
    },
    {
      text: "How many bestellungen with status offen belong to kunden in Ulm?",
      answer: [open.filter(({ kunde }) => CLIENTS[kunde - 1].ort === "Ulm").length],
    },
    { text: "Add the client Zander in Bonn, with rabatt 5.", changes: [added(13, "Zander", "Bonn")] },
    { text: "Move the client Möwe to Husum.", changes: set("kunden", [CLIENTS[8]], { ort: "Husum" }) },
    {
      text: "Delete all bestellungen with status storniert.",
      changes: set(
        "bestellungen",
        ORDERS.filter(({ status }) => status === "storniert"),
      ),
    },
    {
      text: "Set the status of every offen order for Zimt with a menge above 20 to eilig.",
      changes: set(
        "bestellungen",
        open.filter(({ artikel, menge }) => artikel === "Zimt" && menge > 20),
        { status: "eilig" },
      ),
    },
    {
      text: "Raise the menge of the bestellungen 2, 60 and 125 by 10 each.",
      changes: [2, 60, 125].flatMap((id) =>
        set("bestellungen", [ORDERS[id - 1]], { menge: ORDERS[id - 1].menge + 10 }),
      ),
    },
  ],
  [
    {
      text: "Which artikel has the smallest total menge among the bestellungen of the client Fuchs?",
      answer: [
        [...new Set(of("Fuchs").map(({ artikel }) => artikel))].sort(
          (a, b) =>
            sum(of("Fuchs").filter(({ artikel }) => artikel === a)) -
            sum(of("Fuchs").filter(({ artikel }) => artikel === b)),
        )[0],
      ],
    },
    {
      text: "Give every client in Jena rabatt 3.",
      changes: set(
        "kunden",
        CLIENTS.filter(({ ort }) => ort === "Jena"),
        { rabatt: 3 },
      ),
    },
    {
      text: "Add the clients Amsel in Gera, Drossel in Hof and Fink in Aue, in this order, each with rabatt 5.",
      changes: [added(13, "Amsel", "Gera"), added(14, "Drossel", "Hof"), added(15, "Fink", "Aue")],
    },
    {
      text: "Halve the menge of every offen order for Tee whose menge is even.",
      changes: open
        .filter(({ artikel, menge }) => artikel === "Tee" && menge % 2 === 0)
        .flatMap((one) => set("bestellungen", [one], { menge: one.menge / 2 })),
    },
  ],
];

/** Adminer Editor in German, which has no box for SQL, on 12 clients and 130 orders. */
export async function startAdminer() {
  const [home, port] = [temporary(), await freePort()];
  const file = `${home}/shop.db`;
  const php = async (code) => (await must(run("php", ["-r", `$db = new SQLite3("${file}"); ${code}`]))).stdout;
  const values = (records) => records.map((record) => `(${Object.values(record).map((value) => `'${value}'`)})`);
  await php(`$db->exec("create table kunden (id integer primary key, name varchar(40), ort varchar(40), rabatt integer);
    create table bestellungen (id integer primary key, kunde integer references kunden(id), artikel varchar(40), menge integer, status varchar(20));
    insert into kunden values ${values(CLIENTS)}; insert into bestellungen values ${values(ORDERS)}");`);
  fs.writeFileSync(
    `${home}/index.php`,
    `<?php error_reporting(0); $_SERVER["HTTP_ACCEPT_LANGUAGE"] = "de"; $_GET["sqlite"] = ""; $_GET["username"] = "";
    function adminer_object() {
      class Shop extends Adminer {
        function login($name, $password) { $_SESSION["pwds"]["sqlite"][""][""] = ""; return true; }
        function database() { return "${file}"; }
        function head() { return true; }
      }
      return new Shop;
    }
    session_name("adminer_sid"); session_start(); $_SESSION["pwds"]["sqlite"][""][""] = ""; $_COOKIE["adminer_version"] = "0";
    require "/usr/share/adminer/editor.php";`,
  );
  start("php", ["-d", `session.save_path=${home}`, "-S", `127.0.0.1:${port}`, "-t", home]);
  const url = `http://127.0.0.1:${port}/?sqlite=&username=`;
  await answering(url);
  const dump = (table) =>
    `$all = $db->query("select * from ${table}"); while ($row = $all->fetchArray(SQLITE3_ASSOC)) $out[] = ["${table} $row[id]", $row];`;
  const stored = () =>
    until(async () => JSON.parse(await php(`${dump("kunden")} ${dump("bestellungen")} echo json_encode($out);`)));
  return { url, stored, rounds: JOBS };
}
