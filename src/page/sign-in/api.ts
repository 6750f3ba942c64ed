import { setGivenSecrets } from "./echoes.ts";
import { endSignIn, fillSignIn, pressInPage, wayToSend } from "./fill.ts";
import { admission } from "./gate.ts";
import { surveySignIn } from "./survey.ts";

/** What the driver calls in a document in order to sign in. */
export const signInApi = { surveySignIn, fillSignIn, wayToSend, pressInPage, endSignIn, admission, setGivenSecrets };
