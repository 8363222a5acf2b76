"""From a graph to LLVM IR: `schedule` fuses nodes into loops, `function` walks the schedule, `nest` writes a loop."""
