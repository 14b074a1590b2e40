/* One laid-out flame graph, and how it is drawn. The outermost functions are at the top. */
#pragma once

#include "analysis/flame-layout.h"
#include "pages/cost-tree.h"
#include "widgets/drawing.h"

/* The rows of one cost tree, which stay open from one zoom to the next. */
typedef struct {
    LsCostTree *costs;
    LsCallRow *root;
} LsFlameRows;

LsFlameRows *ls_flame_rows_new(LsCostTree *costs);
LsFlameRows *ls_flame_rows_ref(LsFlameRows *rows);
void ls_flame_rows_unref(LsFlameRows *rows);

typedef struct {
    LsFlameRows *rows;
    GArray *boxes; /* LsFlameBox */
    guint zoom_depth;
} LsFlamePicture;

/* Slow, and for one thread at a time with the same rows. */
LsFlamePicture *ls_flame_picture_new(LsFlameRows *rows, const GArray *zoom);
void ls_flame_picture_free(LsFlamePicture *picture);

int ls_flame_row_height(GtkWidget *widget);

/* The function, its place and its costs, with `separator` between them. */
char *ls_flame_picture_describe(const LsFlamePicture *picture, const LsFlameBox *box, const char *separator);

void ls_flame_picture_draw(const LsFlamePicture *picture, const LsCanvas *canvas, const LsFlameBox *selected);
