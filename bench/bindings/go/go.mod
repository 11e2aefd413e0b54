module bench

go 1.24

require tercet v0.0.0

replace tercet => ../../../bindings/go
