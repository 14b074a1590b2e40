// Shows a window, and quits once it has been drawn.
#include "plant.h"

#include <QApplication>
#include <QLabel>
#include <QStyleFactory>
#include <QTimer>

DEFINE_PLANT(QStyleFactory::create("Windows"))

struct Label : QLabel {
    void paintEvent(QPaintEvent *event) override
    {
        QLabel::paintEvent(event);
        QTimer::singleShot(0, qApp, &QApplication::quit);
    }
};

int main(int argc, char **argv)
{
    QApplication application(argc, argv);
    Label label;
    label.setText("Some text");
    label.show();
    plant();
    return QApplication::exec();
}
