import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { text } from "node:stream/consumers";

/** What guests ask of the host: its tools, and its gateway. */
export class Calls {
  #tools = false;
  #gateway = false;
  #lastID = 0;
  /** By a call's id, what takes its reply, and what takes its connection. */
  #replies = new Map();
  #connections = new Map();
  /** The host may open the stream after the first guest has started. */
  #opened;
  #stream = new Promise((resolve) => (this.#opened = resolve));

  async bind({ tools, gateway_socket: socket }) {
    this.#tools = tools;
    this.#gateway = socket !== "";
    if (this.#gateway)
      await once(net.createServer((connection) => this.#accept(connection)).listen(socket), "listening");
  }

  open(stream) {
    stream.on("data", (reply) => this.#replies.get(reply.id)?.(reply));
    this.#opened(stream);
  }

  /** Takes and returns JSON. */
  async tool(exec, name, argumentsJSON) {
    if (!this.#tools) throw new Error("this backend is granted no tools");
    const call_tool = { name, arguments_json: Buffer.from(argumentsJSON) };
    if (call_tool.arguments_json.length > 4 << 20) throw new Error("the arguments are larger than 4 MiB");
    return (await this.#call({ exec, id: ++this.#lastID, call_tool })).result_json.toString();
  }

  /** Returns the body as text. */
  async fetch(exec, address, signal) {
    if (!this.#gateway) throw new Error("this backend is granted no network");
    const url = new URL(address);
    const connection = await this.#connect(exec);
    const options = { path: url.origin + url.pathname + url.search, headers: { host: url.host }, signal };
    const [response] = await once(http.get({ ...options, createConnection: () => connection }), "response");
    const body = await text(response);
    if (response.headers["bulkhead-error"]) throw new Error(String(response.headers["bulkhead-reason"]));
    if (response.statusCode >= 300) throw new Error(`${url.host} answered with the status ${response.statusCode}`);
    return body;
  }

  async #call(call) {
    const stream = await this.#stream;
    const reply = await new Promise((resolve) => {
      this.#replies.set(call.id, resolve);
      stream.write(call);
    });
    this.#replies.delete(call.id);
    if (reply.error) throw new Error(reply.error);
    return reply;
  }

  async #connect(exec) {
    const id = ++this.#lastID;
    const connection = new Promise((resolve) => this.#connections.set(id, resolve));
    try {
      await this.#call({ exec, id, connect: {} });
      return await connection;
    } finally {
      this.#connections.delete(id);
    }
  }

  #accept(connection) {
    connection.on("error", () => {}); // The request that uses it hears of it too.
    const readID = () => {
      const id = connection.read(8);
      if (id?.length !== 8) return;
      connection.off("readable", readID);
      this.#connections.get(Number(id.readBigUInt64BE()))?.(connection);
    };
    connection.on("readable", readID);
  }
}
