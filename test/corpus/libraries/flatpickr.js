import flatpickr from "flatpickr";
import { German } from "flatpickr/dist/l10n/de.js";
import "flatpickr/dist/flatpickr.css";

Object.assign(window, { flatpickr, German });
