// RUN: sluice-opt %s --split-input-file --sluice-thread-counters | FileCheck %s --implicit-check-not=objectfifo

// A branch that does not write the counter passes on what it got. Nothing depends on %idle.
// CHECK-LABEL: @loop_and_branch
// CHECK: %[[TOTAL:.*]] = scf.for {{.*}} iter_args(%[[BEFORE:[^ ]*]] = %c0{{[_0-9]*}}) -> (index) {
// CHECK-NEXT: %[[AFTER:.*]] = scf.if %odd -> (index)
// CHECK-NEXT: %[[MORE:.*]] = arith.addi %[[BEFORE]], %c1
// CHECK-NEXT: scf.yield %[[MORE]]
// CHECK-NEXT: else
// CHECK-NEXT: scf.yield %[[BEFORE]]
// CHECK: scf.yield %[[AFTER]]
// CHECK: pto.sync.set <PIPE_V>, %[[TOTAL]]
func.func @loop_and_branch(%n: index, %odd: i1) attributes {pto.entry} {
  pto.section.vector {
    %c1 = arith.constant 1 : index
    %sent = objectfifo.counter
    %idle = objectfifo.counter
    scf.for %i = %c1 to %n step %c1 {
      scf.if %odd {
        %old = objectfifo.get %sent
        %new = arith.addi %old, %c1 : index
        objectfifo.set %sent, %new
      }
      %trips = objectfifo.get %idle
      %next = arith.addi %trips, %c1 : index
      objectfifo.set %idle, %next
    }
    %id = objectfifo.get %sent
    pto.sync.set <PIPE_V>, %id
  }
  return
}

// -----

// Both regions of a while loop carry it.
// CHECK-LABEL: @while_loop
// CHECK: %[[TOTAL:.*]] = scf.while (%[[TESTED:.*]] = %c0{{[_0-9]*}})
// CHECK: scf.condition(%{{.*}}) %[[TESTED]]
// CHECK: ^bb0(%[[BEFORE:.*]]: index):
// CHECK-NEXT: %[[MORE:.*]] = arith.addi %[[BEFORE]], %step
// CHECK-NEXT: scf.yield %[[MORE]]
// CHECK: pto.sync.set <PIPE_V>, %[[TOTAL]]
func.func @while_loop(%n: index, %step: index) attributes {pto.entry} {
  pto.section.vector {
    %sent = objectfifo.counter
    scf.while : () -> () {
      %now = objectfifo.get %sent
      %more = arith.cmpi slt, %now, %n : index
      scf.condition(%more)
    } do {
      %old = objectfifo.get %sent
      %new = arith.addi %old, %step : index
      objectfifo.set %sent, %new
      scf.yield
    }
    %id = objectfifo.get %sent
    pto.sync.set <PIPE_V>, %id
  }
  return
}
