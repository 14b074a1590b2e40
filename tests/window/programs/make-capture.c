/* make-capture memory|time|cycles|access|LEVELS FILE [explained]: saves a made-up run, or a large one. */
#include "snapshot/capture.h"
#include "support/made-up.h"

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, >=, 3);
    LsProfile profile = 0;
    while (profile < LS_N_PROFILES && !g_str_equal(argv[1], ls_profile_key(profile)))
        profile++;
    g_autoptr(LsSnapshot) snapshot = profile < LS_N_PROFILES
                                         ? made_up_sample(profile)
                                         : made_up_large((guint)g_ascii_strtoull(argv[1], NULL, 10));
    if (argv[3])
        made_up_explain_sample(snapshot);
    g_autoptr(GError) error = NULL;
    ls_capture_save(snapshot, argv[2], &error);
    g_assert_no_error(error);
    return 0;
}
