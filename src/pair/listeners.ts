import { execFileSync } from "node:child_process";
import fs from "node:fs";

/** From Linux's /proc/net/tcp and tcp6, whose addresses are in hex with each word reversed. */
export function publicInProc(table: string, port: number): boolean {
  return table.split("\n").some((line) => {
    const [, local = "", , state] = line.trim().split(/\s+/);
    const [address = "", hexPort = ""] = local.split(":");
    const loopback = /^(0{16}FFFF0000)?\w{6}7F$|^0{24}01000000$/.test(address);
    return state === "0A" && Number.parseInt(hexPort, 16) === port && !loopback;
  });
}

/** From BSD's `netstat -an`, which writes `127.0.0.1.8931` and `*.8931`. */
export function publicInNetstat(table: string, port: number): boolean {
  return table.split("\n").some((line) => {
    const local = line.trim().split(/\s+/)[3] ?? "";
    return /LISTEN/.test(line) && local.endsWith(`.${port}`) && !/^(127\.|::1\.)/.test(local);
  });
}

/** With `GatewayPorts yes`, sshd listens on every interface whatever address it was asked for. */
export function listensPublicly(port: number): boolean {
  const tables = ["/proc/net/tcp", "/proc/net/tcp6"].filter((file) => fs.existsSync(file));
  if (tables.length) return tables.some((file) => publicInProc(fs.readFileSync(file, "utf8"), port));
  return publicInNetstat(execFileSync("/usr/sbin/netstat", ["-an", "-p", "tcp"], { encoding: "utf8" }), port);
}
