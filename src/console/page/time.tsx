import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { connection } from "./api.ts";

export function ago(time?: string): string {
  if (!time) return "never";
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 60) return minutes < 1 ? "just now" : `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : new Date(time).toLocaleDateString();
}

export const clock = (time: string): string => new Date(time).toLocaleTimeString([], { hourCycle: "h23" });

/** A time as a `datetime-local` field holds it. */
export function localTime(time?: string): string {
  if (!time) return "";
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function Deadline({ expires }: { expires: string }): JSX.Element {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const left = Math.max(0, Math.round((Date.parse(expires) - Date.now() - (connection.value.skew ?? 0)) / 1000));
  return (
    <time class="deadline" role="timer" dateTime={expires}>
      Expires in {Math.floor(left / 60)}:{String(left % 60).padStart(2, "0")}
    </time>
  );
}
