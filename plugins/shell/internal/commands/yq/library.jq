# The functions of yq that jq lacks or defines otherwise. Each starts a line, and sees jq's built-ins but not the others.
def _everything: ..;
def _set_anchor($text): _set("anchor"; _location; $text);
def _set_comments($text): _set("comments"; _location; $text);
def _set_foot_comment($text): _set("foot_comment"; _location; $text);
def _set_head_comment($text): _set("head_comment"; _location; $text);
def _set_line_comment($text): _set("line_comment"; _location; $text);
def _set_style($text): _set("style"; _location; $text);
def _set_tag($text): _set("tag"; _location; $text);
def all_c(f): all(f);
def anchor: _get("anchor"; _location);
def any_c(f): any(f);
def array_to_map: with_entries(select(.value != null));
def contains($part): . != null and contains($part);
def di: document_index;
def documentIndex: document_index;
def downcase: _recase(false);
def env($name): _variable($name) // error("value for env variable '\($name)' not provided in env()") | _decode("yaml");
def explode(f): _explode;
def fi: file_index;
def fileIndex: file_index;
def filter(f): map(select(f));
def foot_comment: _get("foot_comment"; _location);
def from_csv: _decode("csv");
def from_json: _decode("json");
def from_tsv: _decode("tsv");
def from_unix: todate;
def from_yaml: _decode("yaml");
def has($key):
  if type == "array" then has($key | first(tonumber?, -1)) else type == "object" and has($key | tostring) end;
def head_comment: _get("head_comment"; _location);
def key: _location[-1];
def keys: keys_unsorted;
def kind: {object: "map", array: "seq"}[type] // "scalar";
def length: if type == "number" or type == "boolean" then tostring end | length;
def line: _get("line"; _location);
def line_comment: _get("line_comment"; _location);
def load($name): load_str($name) | _decode("yaml");
def match($re): match($re) | {string, offset, length, captures};
def now: now | todate;
def omit($keys): delpaths([$keys[] | [.]]);
def parent: _parent;
def path: _location;
def pick($keys):
  . as $all | [$keys[] as $key | select(has($key)) | $key]
  | if $all | type == "array" then map($all[.]) else map({(.): $all[.]}) | add // {} end;
def sort_keys(f): f |= if type == "object" then _sort_keys end;
def strenv($name): _variable($name) // "";
def style: _get("style"; _location);
def sub($re; $text):
  _cut($re; "g") as [$between] | _splice($between; [match($re; "g") as $match | [$text | gsub(
    "\\$(?:\\{(?<a>\\w+)\\}|(?<b>\\w+)|\\$)"; (.a // .b) as $name | if $name == null then "$" else
    first([$match, $match.captures[]][$name | tonumber?].string, ($match.captures[] | select(.name == $name).string), "")
    end)]])[];
def tag: _get("tag"; _location);
def test($re): . != null and (tostring | test($re));
def to_csv: _encode("csv"; 0) | rtrimstr("\n");
def to_json: _encode("json"; 2);
def to_json($indent): _encode("json"; $indent) | if $indent == 0 then rtrimstr("\n") end;
def to_number: tonumber;
def to_props: _encode("props"; 0);
def to_string: tostring;
def to_tsv: _encode("tsv"; 0) | rtrimstr("\n");
def to_unix: fromdate;
def to_yaml: _encode("yaml"; 2);
def to_yaml($indent): _encode("yaml"; $indent);
def tojson: _encode("json"; 2);
def type: _get("tag"; _location);
def upcase: _recase(true);
def with(places; change): places |= change;
