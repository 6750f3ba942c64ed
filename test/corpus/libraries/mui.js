import * as parts from "./mui-parts.js";
import { offer } from "./react.js";

offer(parts);
