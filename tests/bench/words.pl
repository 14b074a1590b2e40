# Splits made-up lines into words, and indexes them in nested hashes.
use strict;
use warnings;

my $total = 0;
for my $round (1 .. 10) {
    my %index;
    for my $line (1 .. 40000) {
        my $text = join ' ', map { 'word' . ($line * $_ * 7919 % 50021) } 1 .. 5;
        push @{ $index{$_}{ $line % 7 } }, "line $line" for split ' ', $text;
    }
    $total += keys %index;
}
print "$total\n";
