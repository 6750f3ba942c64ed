import { nodesIn, type PageNode } from "./node.ts";

/** No section goes on past the end of one of these. */
export const SECTIONING = "section,article,aside,nav,main,dialog,li,td,body";

const firstHeadingIn = (node: PageNode): PageNode | undefined => nodesIn(node).find(({ role }) => role === "heading");

/** A node; for a heading, everything up to the next heading of its rank, however it is wrapped. */
export function sectionOf(heading: PageNode): PageNode[] {
  const [{ level = 0 }, parts] = [heading, [heading]];
  for (let start = heading; heading.role === "heading" && start.parent; start = start.parent) {
    const { children, tag = "" } = start.parent;
    const following = children.slice(children.indexOf(start) + 1);
    const levels = following.map((one) => firstHeadingIn(one)?.level);
    const end = levels.findIndex((other) => other && other <= level);
    const own = end < 0 ? following : following.slice(0, end);
    // A wrapper that holds only the heading and its edit link is left. Any other is left only for subsections.
    const isBare =
      parts
        .slice(1)
        .flatMap((part) => nodesIn(part, (one) => !one.name))
        .reduce((sum, { name }) => sum + name.trim().length, 0) < 20;
    if (isBare || levels.slice(0, own.length).some(Boolean)) parts.push(...own);
    if (end >= 0 || firstHeadingIn(start.parent) !== heading || SECTIONING.split(",").includes(tag)) break;
  }
  return parts;
}
