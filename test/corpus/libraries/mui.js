import {
  Autocomplete,
  Button,
  Checkbox,
  Dialog,
  DialogActions,
  DialogTitle,
  FormControlLabel,
  MenuItem,
  Slider,
  Switch,
  Tab,
  Tabs,
  TextField,
} from "@mui/material";
import { offer } from "./react.js";

offer({
  Autocomplete,
  Button,
  Checkbox,
  Dialog,
  DialogActions,
  DialogTitle,
  FormControlLabel,
  MenuItem,
  Slider,
  Switch,
  Tab,
  Tabs,
  TextField,
});
