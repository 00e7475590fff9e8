plugin "sql" {
  command = ["./sql"]
}

backend "sql" {
  plugin = "sql"
  config {
    database = "data.db" # in the workspace
  }
}

# The same file, for a caller that must not change it.
backend "reports" {
  plugin = "sql"
  access = "read"
}
