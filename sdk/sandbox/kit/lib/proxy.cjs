// Sends Node's own fetch, http and https through the exec's proxy, since Node ignores the variables that name it.
// Every Node in the sandbox loads this, however old, so it keeps to old syntax.
"use strict";

const http = require("http");
const https = require("https");
const tls = require("tls");
const { hostname } = require("os");

/** The gateway sets these on an answer that is its own. */
const [ERROR_HEADER, REASON_HEADER] = ["bulkhead-error", "bulkhead-reason"];

/** @typedef {{ host: string, port: string, authorization: string }} Gateway */

/** @param {string} host */
const isLocal = (host) => /^(127(\.\d+){3}|0\.0\.0\.0|\[?::1?\]?|(.*\.)?localhost\.?)$/i.test(host) || host === hostname();

/** @param {{ host: string, port: number }} options */
const authorityOf = ({ host, port }) => `${host.includes(":") ? `[${host}]` : host}:${port}`;

/**
 * Tells whether an agent would dial a remote host itself. One that makes its own sockets sees to proxies too.
 * @param {any} agent
 * @param {any} options
 */
const dialsOut = (agent, options) =>
  agent.createSocket === /** @type {any} */ (http.Agent.prototype).createSocket &&
  !options.socketPath && !options.socket && !isLocal(options.host || "localhost");

/** @param {Gateway} gateway */
function routeHttp({ host, port, authorization }) {
  const agents = /** @type {any} */ (http.Agent.prototype);
  const { addRequest } = agents;
  agents.addRequest = function (/** @type {any} */ request, /** @type {any} */ options, /** @type {any[]} */ ...rest) {
    if (this.protocol === "http:" && dialsOut(this, options) && !request.headersSent) {
      request.path = `http://${authorityOf(options)}${request.path}`;
      request.setHeader("proxy-authorization", authorization);
      options = { ...options, host, port };
    }
    return addRequest.call(this, request, options, ...rest);
  };
}

/** @param {Gateway} gateway */
function routeHttps({ host, port, authorization }) {
  const agents = /** @type {any} */ (https.Agent.prototype);
  const { createConnection } = agents;
  agents.createConnection = function (/** @type {any} */ options, /** @type {any} */ done, /** @type {any[]} */ ...rest) {
    if (typeof done !== "function" || !dialsOut(this, options)) return createConnection.call(this, options, done, ...rest);
    const path = authorityOf(options);
    const headers = { host: path, "proxy-authorization": authorization };
    http
      .request({ host, port, method: "CONNECT", path, headers, agent: false })
      .once("error", done)
      .once("connect", (answer, socket) => {
        if (answer.statusCode === 200) return done(null, tls.connect({ ...options, socket }));
        socket.destroy();
        done(new Error(String(answer.headers[REASON_HEADER] || answer.statusMessage)));
      })
      .end();
  };
}

/** @param {Gateway} gateway */
function routeFetch({ host, port, authorization }) {
  const { fetch } = globalThis;
  const routed = new WeakSet();

  // Node has no dispatcher until it first needs one, and no other way to get at it.
  function routeDispatchers() {
    new Headers();
    for (const version of [1, 2]) {
      const dispatcher = /** @type {any} */ (globalThis)[Symbol.for(`undici.globalDispatcher.${version}`)];
      if (!dispatcher || dispatcher.constructor.name !== "Agent" || routed.has(dispatcher)) continue;
      routed.add(dispatcher);
      const dispatch = dispatcher.dispatch.bind(dispatcher);
      dispatcher.dispatch = (/** @type {any} */ request, /** @type {unknown} */ handler) => {
        const url = new URL(request.origin);
        if (isLocal(url.hostname)) return dispatch(request, handler);
        const more = { host: url.host, "proxy-authorization": authorization };
        const headers = Array.isArray(request.headers)
          ? request.headers.concat(...Object.entries(more))
          : { ...request.headers, ...more };
        return dispatch({ ...request, origin: `http://${host}:${port}`, path: url.origin + request.path, headers }, handler);
      };
    }
  }

  globalThis.fetch = async (...request) => {
    routeDispatchers();
    const response = await fetch(...request);
    if (!response.headers.has(ERROR_HEADER)) return response;
    await response.arrayBuffer();
    throw new TypeError(`fetch failed: ${response.headers.get(REASON_HEADER)}`);
  };
}

const [port, token] = (process.env.BULKHEAD_DOOR || "").split(":");
if (token) {
  const gateway = { host: "127.0.0.1", port, authorization: `Basic ${Buffer.from(`exec:${token}`).toString("base64")}` };
  routeHttp(gateway);
  routeHttps(gateway);
  if (typeof fetch === "function") routeFetch(gateway);
}
