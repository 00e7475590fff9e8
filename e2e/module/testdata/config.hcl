backend "js" {
  plugin = "module"
  config {
    modules       = { shout = "shout.ts", kit = "kit" }
    allow_imports = ["node:path"]
  }
}
