import "./n.mjs";
import "./absent.mjs";
