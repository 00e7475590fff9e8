# Bulkhead's default configuration. To change it, copy this file and name the copy with --config or BULKHEAD_CONFIG.
# A setting that is commented out shows its default. docs/configuration.md has the whole reference.

# Virtual bash, which starts no native program.
backend "shell" {
  plugin  = "shell" # built in (shell, module, container), or a plugin block's label
  default = true    # used when a request names no backend and no kind; else the first backend is

  # enabled       = true
  # description   = ""      # what discovery shows in place of the plugin's own words
  # access        = "write" # to the workspace: none, read or write
  # write_git     = false   # true lets guests change the .git of an adopted directory
  # capacity      = []      # capacity pools that each exec takes a slot of
  # guest_env     = {}      # variables for guests, under the request's
  # env           = {}      # variables for the plugin, which guests never see
  # pass_env      = []      # host variables for the plugin, by name
  # start_timeout = "30s"   # for a worker or a sandbox to start

  # tools            = []   # host tools that guests may call, such as "tracker.*"
  # approve          = []   # tools that wait for a yes, and "exec" for every exec
  # approval_timeout = "5m"

  # The most that one exec may use. A request can ask for less, never for more.
  # limits {
  #   timeout   = "60s"
  #   cpu       = "60s"
  #   memory    = "512MiB"
  #   output    = "256MiB"
  #   disk      = "1GiB"
  #   processes = 256
  # }

  # The same for a background exec. Its output rolls rather than kills, and its other limits are as above.
  # background_limits {
  #   timeout = "24h"
  #   cpu     = "24h"
  #   output  = "16MiB"
  # }

  # pool {
  #   max          = 8    # workers at once
  #   warm         = 1    # spares kept ready for a new workspace
  #   queue        = 256  # execs that may wait for a worker
  #   idle_timeout = "5m"
  # }

  # The plugin's own settings.
  # config {}
}

# ES modules, in JavaScript or TypeScript. It takes an input and returns a value.
backend "js" {
  plugin = "module"
}

# The machine's real bash and programs, in Linux namespaces, with no network.
backend "container" {
  plugin = "container"
  limits {
    processes = 1024 # threads count too, and a build has many
  }
  # config {
  #   driver    = "native"    # or "docker", with an image
  #   lifecycle = "workspace" # or "exec", for a new sandbox each time
  # }
}

# The machine's Node, for modules that compute a lot. It has the contract of js.
# backend "node" {
#   plugin = "container"
#   config { language = "javascript" }
# }

# The machine's Python. It calls main(input) if the source defines that.
# backend "python" {
#   plugin = "container"
#   config { language = "python" }
# }

# A backend with less of the workspace, and one more folder.
# backend "reviewer" {
#   plugin      = "shell"
#   read_paths  = ["src", "README.md"] # the rest is hidden
#   write_paths = ["notes"]            # the rest is read-only
#   mount "/data" {
#     source = "datasets"
#     access = "read"
#   }
# }

# A backend with a network. With no such block, guests have none.
# backend "online" {
#   plugin = "shell"
#   network {
#     allow = ["api.github.com"]
#     header "Authorization" {
#       host  = "api.github.com"
#       value = "Bearer ${env("GITHUB_TOKEN")}" # added by the host, and never shown to the guest
#     }
#   }
# }

# Anyone's plugin. Paths are relative to this file.
# plugin "sql" {
#   command = ["python3", "backend.py"]
#   sha256  = { "backend.py" = "..." }    # optional: a file that differs is never started
#   env     = { TOKEN = env("MY_TOKEN") } # what env() and file() give is kept out of logs and messages
# }
#
# backend "sql" {
#   plugin      = "sql"
#   source_kind = "sql" # only for a plugin that declares none
# }

# An MCP server whose tools a backend may be granted.
# tool "tracker" {
#   command = ["tracker-mcp"] # or url = "https://..."
# }

# Something scarce, shared by all the hosts of a data directory.
# capacity "gpu" {
#   limit = 2
# }

# storage {
#   min_free  = "128MiB" # what must stay free on the data directory's disk
#   quota     = "10GiB"  # what a workspace may store, unless it was created with its own
#   snapshots = 100      # how many a workspace keeps
#   journal {
#     max_age    = "7d"
#     max_size   = "1GiB"  # for all records together
#     max_output = "32MiB" # for one exec: the end of its output is what is kept
#   }
# }

# For bulkhead serve. With no token block, it makes a token in the data directory. docs/operations.md has the rest.
# token "ci" {
#   secret         = env("CI_TOKEN")
#   workspaces     = ["ci-*"]
#   backends       = ["shell", "js"] # optional, as are the caps
#   max_workers    = 4
#   max_workspaces = 100
# }
#
# server {
#   tls_cert      = "cert.pem" # an address beyond loopback needs these two, or behind_proxy = true
#   tls_key       = "key.pem"
#   max_memory    = "8GiB"     # for the limits of all running execs; three quarters of the machine's unless set
#   lease         = "60s"
#   drain_timeout = "30s"
# }
