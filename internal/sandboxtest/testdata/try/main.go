//go:build linux

// Command try does for a test's guest what a shell can't.
//
//	try call NUMBER ARG...   makes a system call and prints its errno; an ARG is a number, or else a string to point at
//	try dial PATH            connects to a Unix socket
//	try echo PORT            serves on the loopback, sending back what it gets until that ends
//	try hog MIB              holds memory
//	try threads COUNT        holds threads
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func main() {
	runtime.GOMAXPROCS(2) // Threads count against a guest's processes.
	args := os.Args[2:]
	n, _ := strconv.Atoi(args[0])
	switch os.Args[1] {
	case "call":
		call(args)
	case "dial":
		check(unix.Connect(must(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)), &unix.SockaddrUnix{Name: args[0]}))
	case "echo":
		echo(n)
	case "hog":
		held := bytes.Repeat([]byte{1}, n<<20)
		fmt.Println("holding")
		time.Sleep(time.Hour)
		runtime.KeepAlive(held)
	case "threads":
		for range n {
			go func() {
				runtime.LockOSThread()
				time.Sleep(time.Hour)
			}()
		}
		time.Sleep(time.Hour)
	}
}

func call(args []string) {
	var words [7]uintptr
	var texts []*byte
	for i, arg := range args {
		if n, err := strconv.ParseInt(arg, 0, 64); err == nil {
			words[i] = uintptr(n)
		} else {
			texts = append(texts, must(unix.BytePtrFromString(arg)))
			words[i] = uintptr(unsafe.Pointer(texts[len(texts)-1]))
		}
	}
	_, _, errno := unix.Syscall6(words[0], words[1], words[2], words[3], words[4], words[5], words[6])
	runtime.KeepAlive(texts)
	fmt.Println(unix.ErrnoName(errno))
}

func echo(port int) {
	listener := must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0))
	check(unix.Bind(listener, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}))
	check(unix.Listen(listener, 64))
	fmt.Println("listening")
	for {
		if fd, _, err := unix.Accept4(listener, unix.SOCK_NONBLOCK); err == nil {
			go func() {
				conn := os.NewFile(uintptr(fd), "")
				defer conn.Close()
				_, _ = io.Copy(struct{ io.Writer }{conn}, struct{ io.Reader }{conn})
			}()
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
