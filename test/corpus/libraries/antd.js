import { Button, Checkbox, InputNumber, Select, Slider, Switch, Table, Tree } from "antd";
import { offer } from "./react.js";

offer({ Button, Checkbox, InputNumber, Select, Slider, Switch, Table, Tree });
