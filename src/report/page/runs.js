// Reads the page's data. A kernel is a function with its launches in each run. A view is what the page draws
// of one run: the figures of a launch, or the sums of a kernel's launches with the shape of the longest.

const blocks =
    kind => [...document.querySelectorAll(`script.${kind}`)].map(block => JSON.parse(block.textContent));

function readRuns() {
    const labels = blocks("label"), analyses = blocks("analysis");
    return blocks("statistics").map((statistics, index) => ({
                                        ...statistics,
                                        index,
                                        letter: "AB"[index],
                                        label: labels[index],
                                        analysis: analyses[index],
                                        timed: statistics.total.cycles !== null,
                                    }));
}

const costOf = (run, figures) => (run.timed ? figures.time_ns : figures.warp_instructions);
const costText = (run, cost) => (run.timed ? duration(cost) : `${brief(cost)} instructions`);

// What marks the figures of these launches, if any of them is an estimate.
const estimateMark = (run, numbers) =>
    (numbers.some(number => run.kernels[number].timing === "estimated") ? "~" : "");
const hasCycles = (run, numbers) => run.kernels[numbers[0]].cycles !== null;
const launchesText = (run, numbers, cost) =>
    (run.timed && !hasCycles(run, numbers) ? "not timed" : estimateMark(run, numbers) + costText(run, cost));

// Costliest first. `launches` and `costs` have an entry for each run. Untimed launches are kept apart.
function kernelsOf(runs) {
    const byName = new Map();
    for (const run of runs) {
        run.kernels.forEach((launch, number) => {
            const key = `${launch.timing === "untimed"} ${launch.name}`;
            if (!byName.has(key))
                byName.set(key, {name: launch.name, launches: runs.map(() => []), costs: runs.map(() => 0)});
            const kernel = byName.get(key);
            kernel.launches[run.index].push(number);
            kernel.costs[run.index] += costOf(run, launch);
        });
    }
    return [...byName.values()].sort((a, b) => b.costs[0] - a.costs[0] || b.costs.at(-1) - a.costs.at(-1));
}

function judgementOf(run, numbers) {
    const first = run.analysis.launches[numbers[0]];
    return numbers.length > 1 ? run.analysis.functions[first.function]
                              : {...run.kernels[numbers[0]], ...first};
}

function viewOf(run, numbers) {
    const launches = numbers.map(number => run.kernels[number]);
    const longest = largest(numbers, number => costOf(run, run.kernels[number]));
    const {limited_by, limited_by_detail, loads} = judgementOf(run, numbers);
    const view = {...run.kernels[longest], limited_by, limited_by_detail, loads, run, numbers, longest};
    for (const key of ["cycles", "time_ns", "warp_instructions", "thread_instructions"])
        view[key] = sum(launches, launch => launch[key]);
    for (const key of ["counters", "by_class", "by_opcode", "by_active_lanes", "by_slots"])
        view[key] = launches.reduce((total, launch) => addCounts(total, launch[key] ?? {}), {});
    view.finished = launches.every(launch => launch.finished);
    view.demand = run.analysis.demands[run.analysis.launches[longest].demand];
    view.timed = hasCycles(run, numbers);
    view.estimates = launches.filter(launch => launch.timing === "estimated").length;
    const profiled = numbers.filter(number => run.profile?.kernels[number]);
    view.samples = run.profile?.kernels[largest(profiled, number => costOf(run, run.kernels[number]))];
    view.code = run.profile?.code[view.samples?.code];
    view.lanes = ratio(view.thread_instructions, view.warp_instructions);
    view.fullLanes = Math.min(run.config["core.warp_size"], view.demand.threads);
    return view;
}

// Events in a cycle, as thousands of millions in a second.
const perNs = (run, perCycle) => (perCycle * run.config["core.clock"]) / 1000;
const achievedOccupancy = (view, warpCycles, cycles) =>
    ratio(warpCycles, cycles * view.run.config["core.count"] * view.demand.most_warps);
