// Loaded before a server under test. Left alone, it would listen on a fixed
// port of every interface, and would outlive the test binary.
const net = require("node:net");

const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (...args) {
  this.once("listening", () => console.log(`loopback port ${this.address().port}`));
  return listen.call(this, 0, "127.0.0.1", args.find((arg) => typeof arg === "function"));
};

process.stdin.on("end", () => process.exit()).resume();
