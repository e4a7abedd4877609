# Holds ns-2 in lock-step. Each line of input is a list: the time to run to, then flat lists of moves (node, x, y, z),
# ranges (node, range) and packets (number, node, size, time). The answer is a line of JSON on descriptor 3.
set seed [lindex $argv 0]
source network.tcl
set answers [open /dev/fd/3 w]
set heard {}
set dropped {}

Class Ear -superclass Agent/MessagePassing
Ear instproc recv {sender port size number} {
    lappend ::heard $number $::numbers($self) [$::ns now]
}

Class Bin -superclass Agent/MessagePassing
Bin instproc recv {sender port size number} {
    lappend ::dropped $number
}

set bin [new Bin]
foreach number [array names nodes] {
    set ears($number) [new Ear]
    set numbers($ears($number)) $number
    set queues($number) [$nodes($number) set ifq_(0)]
    $nodes($number) attach $ears($number) 42
    $queues($number) drop-target $bin
}

proc exchange {} {
    global ns answers heard dropped ears queues sending
    foreach node [array names sending] {
        if {![$queues($node) set blocked_]} { unset sending($node) }
    }
    puts $answers [format {{"heard":[%s],"dropped":[%s],"sending":[%s]}} \
        [join $heard ,] [join $dropped ,] [join [array names sending] ,]]
    flush $answers
    set heard {}
    set dropped {}
    if {[gets stdin line] < 0} { exit 0 }
    lassign $line until moves ranges packets
    foreach {node x y z} $moves { place $node $x $y $z }
    foreach {node range} $ranges { set_range $node $range }
    foreach {number node size time} $packets {
        set sending($node) 1
        $ns at $time "$ears($node) sendto $size $number -1 42"
    }
    $ns at $until exchange
}

$ns at 0 exchange
$ns run
