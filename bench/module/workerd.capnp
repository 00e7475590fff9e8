using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [(
    name = "main",
    worker = (
      modules = [(name = "workerd.mjs", esModule = embed "workerd.mjs")],
      compatibilityDate = "2026-01-01",
      bindings = [(name = "loader", workerLoader = ())],
    ),
  )],
  sockets = [(name = "http", http = (), service = "main")],
);
