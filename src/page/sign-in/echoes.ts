import { childrenOf } from "../dom/tree.ts";

let given: string[] = [];

/** The passwords and codes that the bridge has given this site, which any later page of it may repeat. */
export const givenSecrets = (): string[] => given;

export function setGivenSecrets(spellings: string[]): void {
  given = spellings;
}

const spells = (text: string | null): boolean => given.some((secret) => text?.includes(secret));

/** The innermost elements that spell one of them out, also where it is split over several children. */
export function echoes(element: Element | null = document.body): Element[] {
  if (!element || !given.length || element.matches("script,style")) return [];
  if (element.matches("input,textarea"))
    return spells((element as HTMLInputElement).value) || spells(element.getAttribute("placeholder")) ? [element] : [];
  const children = [...childrenOf(element)];
  const inner = children.flatMap((child) => (child instanceof Element ? echoes(child) : []));
  const rest = children.filter(
    (child) =>
      !(child instanceof Element && (child.matches("script,style") || inner.some((one) => child.contains(one)))),
  );
  return spells(rest.map(({ textContent }) => textContent).join("")) ? [element, ...inner] : inner;
}
