import { post, toast } from "./api.ts";

/** Sends a command. Where it works, an earlier error or message gives way to `success`, or to nothing. */
export async function postAndTell<Answer = object>(
  path: string,
  body: object,
  success?: (answer: Answer) => string,
): Promise<Answer | undefined> {
  const answer = await post<Answer>(path, body);
  if (answer) toast.set(success && { text: success(answer) });
  return answer;
}
