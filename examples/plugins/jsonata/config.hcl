plugin "jsonata" {
  command = ["node", "plugin.mjs"]
}

backend "jsonata" {
  plugin = "jsonata"
  config {
    constants = { vat = 0.2 } # guests see $vat
  }
}
