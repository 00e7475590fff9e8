// Package sandboxtest is the test suite of every plugin that is built on package sandbox. A plugin's tests describe each
// way that it makes sandboxes as a Driver, and run the suite on it. They can use the same harness for tests of their own.
package sandboxtest
