// What surrounds a field, as plain data. Forms are judged from this alone.

export interface Control {
  id: number;
  /** A `link` leads to another page, and so sends no field. Whatever else can be pressed is a `button`. */
  kind: "field" | "select" | "check" | "button" | "link";
  /** The index of the innermost ring that holds it. */
  ring: number;
  /** What a person reads on it or beside it. */
  label: string;
  name: string;
  /** What only its markup says: name, id, and for what is pressed its class and address. */
  marks: string;
  type: string;
  autocomplete: string;
  /** It hides what is typed. */
  masked?: boolean;
  filled?: boolean;
  required?: boolean;
  /** Nothing can be typed into it. */
  fixed?: boolean;
  /** It asks for digits. */
  numeric?: boolean;
  maxLength?: number;
  /** A picture stands with it, as with the field of a CAPTCHA. */
  pictured?: boolean;
  /** It is a submit button of the field's form. */
  submits?: boolean;
  /** It is a button by its tag or role, and not only by its look or its listeners. */
  declared?: boolean;
  /** The page listens for presses on it. */
  listens?: boolean;
  /** Its `formaction`. */
  action?: string;
}

/** An ancestor of the field. */
export interface Ring {
  /** Its id, name and class. */
  marks: string;
  /** The last heading in it that comes before the field. */
  heading?: string;
  /** Its words, where they are few. */
  text?: string;
}

export interface Surroundings {
  /** The field in the middle. */
  anchor: number;
  /** In the order of the document. */
  controls: Control[];
  /** From the inside out. */
  rings: Ring[];
  /** The ring that is the field's `<form>`. */
  form?: { ring: number; action: string };
  /** The value of a hidden or fixed field that is marked as the user name. */
  account?: string;
  page: {
    title: string;
    path: string;
    /** How many fields it shows. */
    fields: number;
    /** It offers to sign out. */
    signedIn: boolean;
    /** The label of the field that has just been given the password, here or on the page before. */
    passwordLabel?: string;
  };
}
