// One end of a conversation, on go-secs. It takes the arguments of tercet-bench-hsms, and:
//
//	serve STYLE echo   answers each request with its own body
//	ask PORT FILE      sends the file's SML messages as a host, and prints each reply's body in hex
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/arloliu/go-secs/v2/hsms"
	"github.com/arloliu/go-secs/v2/hsmsss"
	"github.com/arloliu/go-secs/v2/logger"
	"github.com/arloliu/go-secs/v2/secs2"
	"github.com/arloliu/go-secs/v2/sml"
)

var background = context.Background()

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func read(path string) []*hsms.DataMessage {
	return must(sml.Parse(string(must(os.ReadFile(path)))))
}

func main() {
	logger.SetLevel(logger.FatalLevel)
	switch arguments := os.Args[1:]; arguments[0] {
	case "serve":
		serve(arguments[2])
	case "drive":
		window, seconds := must(strconv.Atoi(arguments[4])), must(strconv.ParseFloat(arguments[5], 64))
		drive(connect(arguments[2], hsmsss.WithEquipRole()), read(arguments[3])[0], window, seconds)
	case "ask":
		ask(connect(arguments[1], hsmsss.WithHostRole()), read(arguments[2]))
	}
}

func serve(replyPath string) {
	var fixed secs2.Item
	if replyPath != "echo" {
		fixed = must(read(replyPath)[0].Item())
	}
	anyPort := func(_ context.Context, network, _ string) (net.Listener, error) {
		listener := must(net.Listen(network, "127.0.0.1:0"))
		fmt.Println(listener.Addr().(*net.TCPAddr).Port)
		return listener, nil
	}
	config := must(hsmsss.NewConfig("127.0.0.1", 1, hsmsss.WithPassive(), hsmsss.WithListener(anyPort),
		hsmsss.WithConnectionOption(hsms.WithSessionID(0))))
	connection := must(hsmsss.New(config))
	connection.AddDataMessageHandler(func(request *hsms.DataMessage, link hsms.SECS2Endpoint) {
		body := must(request.Item())
		if request.Stream() == 1 && request.Function() == 13 {
			body = secs2.L(secs2.B(0), secs2.L(secs2.A("go-secs"), secs2.A("2")))
		} else if fixed != nil {
			body = fixed
		}
		_ = link.ReplyDataMessage(background, request, body)
	})
	check(connection.Open(background, hsms.OpenWaitSelected))
	select {}
}

func connect(port string, role hsmsss.Option) hsmsss.Connection {
	config := must(hsmsss.NewConfig("127.0.0.1", must(strconv.Atoi(port)), hsmsss.WithActive(), role,
		hsmsss.WithConnectionOption(hsms.WithSessionID(0))))
	connection := must(hsmsss.New(config))
	connection.AddDataMessageHandler(func(request *hsms.DataMessage, link hsms.SECS2Endpoint) {
		_ = link.ReplyDataMessage(background, request, secs2.L(secs2.B(0), secs2.L()))
	})
	check(connection.Open(background, hsms.OpenWaitSelected))
	return connection
}

// go-secs keeps a request open only while a goroutine waits for it.
func drive(link hsmsss.Connection, request *hsms.DataMessage, window int, seconds float64) {
	var count atomic.Int64
	body := must(request.Item())
	exchange := func() {
		must(must(link.SendDataMessage(background, request.Stream(), request.Function(), true, body)).Item())
	}
	exchange()
	start := time.Now()
	for range window {
		go func() {
			for {
				exchange()
				count.Add(1)
			}
		}()
	}
	time.Sleep(time.Duration(seconds * float64(time.Second)))
	fmt.Println(float64(count.Load()) / time.Since(start).Seconds())
}

func ask(link hsmsss.Connection, requests []*hsms.DataMessage) {
	for _, request := range requests {
		reply := must(link.SendDataMessage(background, request.Stream(), request.Function(), true, must(request.Item())))
		fmt.Printf("S%dF%d %x\n", reply.Stream(), reply.Function(), must(reply.Item()).ToBytes())
	}
	check(link.Close())
}
