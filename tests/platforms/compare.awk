# Holds every line of fingerprint's output in the second file to the first line of the first.

NR == 1 { fields = split($0, expected) }
NR == FNR { next }

{
    worst = 0
    for (i = 3; i <= fields; i++) {
        difference = $i > expected[i] + 0 ? $i - expected[i] : expected[i] - $i
        if (difference > worst) worst = difference
    }
    agrees = NF == fields && $2 == expected[2] && worst <= 1
    printf "%-8s hash %s, pixels within %d: %s\n", $1, $2, worst, agrees ? "ok" : "FAILED, gcc has " expected[2]
    agreeing += agrees
    compared++
}

END { exit !(compared > 0 && agreeing == compared) }
