// Command pause holds a pod's namespaces open, as Kubernetes' own does.
package main

import (
	"os"
	"os/signal"
	"syscall"
)

func main() {
	if len(os.Args) > 1 {
		return // kubeadm's upgrade check runs "pause -v" in a Job and waits for it to exit
	}
	signal.Ignore(syscall.SIGCHLD) // has the kernel reap the pod's orphans
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)
	<-stop
}
