//go:build !linux

package main

import "errors"

func run() error {
	return errors.New("the lab is made of Linux namespaces: run it on Linux, or in a Linux virtual machine")
}
