import { NumericFormat } from "react-number-format";
import Select from "react-select";
import { offer } from "./react.js";

offer({ NumericFormat, Select });
