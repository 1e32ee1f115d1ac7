# Holds a history of the Taylor-Green vortex, while it is resolved, to its known start and to the balance of energy.
function expect(what, found, wanted, tolerance) {
    printf "%s: %.10g, against %.10g\n", what, found, wanted
    if (!((found - wanted) ^ 2 <= tolerance ^ 2)) failed = 1
}

NR == 2 {
    expect("energy at the start", $2, 1 / 8, 1e-15)
    expect("enstrophy at the start", $3, 3 / 8, 1e-6)
    first = $2
}
NR > 2 { lost += ($1 - time) * (rate + $4 - $5) / 2 }
NR > 1 { time = $1; energy = $2; rate = $4 - $5 }

END {
    expect("energy lost, over what viscosity and pressure took", (first - energy) / lost, 1, 0.005)
    exit failed
}
