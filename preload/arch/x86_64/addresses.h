/* The shape of a program's address space. The app uses this too. */
#pragma once

enum { LS_PAGE_SIZE = 4096, LS_ADDRESS_BITS = 47 };
