import { setGivenSecrets } from "./echoes.ts";
import { emptySignIn, fillSignIn, submitSignIn } from "./fill.ts";
import { surveySignIn } from "./survey.ts";

/** What the driver calls in a document in order to sign in. */
export const signInApi = { surveySignIn, fillSignIn, submitSignIn, emptySignIn, setGivenSecrets };
